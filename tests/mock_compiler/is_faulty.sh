#!/bin/sh
# Usage: is_faulty.sh REWRITE FAULT ORIGINAL VARIANT. Exits with 0 if the variant crashes or is miscompiled.
"$1" apply "$(dirname "$0")/faults.rules" --only "$2" "$4" -o "$4.compiled" || exit 0
"$1" compare "$3" "$4.compiled" --runs 8
[ $? = 1 ]
