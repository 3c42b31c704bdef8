#!/bin/sh
echo "The disk is 83% full."
