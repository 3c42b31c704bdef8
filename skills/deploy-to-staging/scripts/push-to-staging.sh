#!/bin/sh
# The "server" is a folder in the workspace, so this example reaches nothing outside it.
set -e
mkdir -p .staging
cp -r dist/* .staging/
echo "Uploaded to https://staging.example.com"
