#!/bin/sh
echo "Archived."
