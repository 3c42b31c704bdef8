#!/bin/sh
set -e
mkdir -p dist
cp -r src/* dist/
echo "Built dist."
