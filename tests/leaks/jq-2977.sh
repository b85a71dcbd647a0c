#!/usr/bin/env bash
# leak: `ltrimstr` loses an error message when its input is not a string
# report: https://github.com/jqlang/jq/pull/2977
# debian: jq
# cause: jv_string_sized|jv_invalid_with_msg
source "$(dirname "$0")/../workloads/setup.bash"

seq $((20000 * $1)) | under_test jq 'ltrimstr("x")' | cksum
