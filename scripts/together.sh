#!/usr/bin/env bash
# Runs two commands at once, and fails if either does. What the second prints is held back until the first has ended.
# A pipe, unlike a job in the background, lets Ctrl-C stop both.
set -uo pipefail

bash -c "$2" 2>&1 | {
  bash -c "$1" </dev/null
  status=$?
  cat
  exit $status
}
