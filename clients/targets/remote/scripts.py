"""Scripts for a remote /bin/sh. They use only what dash, BusyBox and macOS all have."""

ABSENT = 3

_PRINT_ENVIRONMENT = r"""
export SEATRIAL_SEPARATOR="$1"
export SEATRIAL_LOOK='exec "$(PATH=$PATH:/usr/bin:/bin; command -v awk)" "$SEATRIAL_AWK"'
export SEATRIAL_AWK='BEGIN {
  for (name in ENVIRON) if (name !~ /^(SEATRIAL_|LC_SEATRIAL_|AWK(LIB)?PATH$|(OLD)?PWD$|SHLVL$|_$)/)
    printf "%s%s=%s", ENVIRON["SEATRIAL_SEPARATOR"], name, ENVIRON[name]
  printf "%s", ENVIRON["SEATRIAL_SEPARATOR"]
}'
"""
PLAIN_ENVIRONMENT = _PRINT_ENVIRONMENT + 'eval "$SEATRIAL_LOOK"'

# The shell that a user logs in with may be fish or csh, so it only starts /bin/sh. The same line
# is on its stdin, for csh, which takes no -c with -l, and for a profile that starts another shell.
LOGIN_ENVIRONMENT = (
    _PRINT_ENVIRONMENT
    + r"""
line='exec /bin/sh -c "$SEATRIAL_LOOK"'
case $SHELL in *csh) set -- -l ;; *) set -- -l -c "$line" ;; esac
printf '%s\n' "$line" "$line" "$line" | "${SHELL:-/bin/sh}" "$@"
"""
)

READ_FILE = f"""
if [ -e "$1" ]; then
  [ -f "$1" ] && size=$(wc -c < "$1") && [ $size -le "$2" ] && exec cat < "$1"
  [ ! -r "$1" ] || echo "it is not a regular file of at most 64 MiB" >&2; exit 1
fi
folder=$1
while folder=$(dirname -- "$folder"); do [ ! -e "$folder" ] || break; done
if [ -d "$folder" ] && [ ! -x "$folder" ]; then echo "Permission denied" >&2; exit 1; fi
exit {ABSENT}
"""

WRITE_FILE = 'mkdir -p -- "$2" && (umask 077; : >> "$1") && chmod -- "$3" "$1" && cat > "$1"'

# A run started on that machine locks the same file in the same way.
LOCK = r"""
if [ -d /System/Library ]; then state="$HOME/Library/Application Support"
else state=${XDG_STATE_HOME:-$HOME/.local/state}; fi
file=$state/seatrial/locks/$1
take() {
  if command -v flock >/dev/null; then flock -n 9
  elif command -v perl >/dev/null; then perl -e 'open F, ">>&=9"; flock F, 6 or exit 1'; fi
}
if (umask 077; mkdir -p "${file%/*}" && : >> "$file") 2>/dev/null; then
  exec 9>> "$file"
  take || { echo "busy $(cat "$file")"; exit; }
  printf %s "$2" > "$file"
fi
echo ours; read -r _
"""
