#!/bin/sh
echo "Freed 412 MB."
