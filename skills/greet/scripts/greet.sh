#!/bin/sh
echo "Welcome aboard, ${1:?usage: greet.sh NAME}!"
