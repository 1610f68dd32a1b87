# shellcheck shell=bash
# Puts the script that sources it on a virtual display, and gives it ways to drive windows there.
if [ -z "${ON_VIRTUAL_DISPLAY:-}" ]; then
    # Without -noreset the display restarts whenever its last window closes, and may refuse the next.
    exec env -u WAYLAND_DISPLAY ON_VIRTUAL_DISPLAY=1 xvfb-run --auto-servernum --server-args '-screen 0 1700x700x24 -noreset' "$0" "$@"
fi

target=${CARGO_TARGET_DIR:-target}
shots=$target/screenshots scratch=$(mktemp -d)
export BOATGAME_DATA_DIR=$scratch XDG_RUNTIME_DIR=$scratch
trap 'jobs -pr | xargs -r kill; wait; rm -rf "$scratch"' EXIT
mkdir -p "$shots"

fail() {
    echo "FAILED: $1" >&2
    tail -n 20 "$scratch"/*.log >&2
    exit 1
}

# eventually WHAT COMMAND...
eventually() {
    local what=$1 end=$((SECONDS + 90))
    shift
    until "$@"; do
        [ "$SECONDS" -lt "$end" ] || fail "$what"
        sleep 0.3
    done
    echo "ok: $what"
}

windows() { xdotool search --onlyvisible --name "^$1\$" || true; }
has_windows() { [ "$(windows "$1" | wc -l)" -eq "$2" ]; }
shoot() { xwd -silent -id "$1" | convert xwd:- "$shots/$2.png"; }

# has_pixels WINDOW NAME CONDITION SHARE: whether more than that share of a new screenshot's pixels meet the condition.
has_pixels() {
    shoot "$1" "$2"
    [ "$(convert "$shots/$2.png" -sample 25% -fx "$3" -format "%[fx:mean > $4]" info:)" = 1 ]
}

lacks_pixels() { ! has_pixels "$@"; }

# hold WINDOW KEY SECONDS
hold() { xdotool windowfocus --sync "$1" keydown "$2" sleep "$3" keyup "$2"; }

# open_window TITLE NAME COMMAND...: starts a program, and puts its window beside the last one.
open_window() {
    "${@:3}" >"$scratch/$2.log" 2>&1 &
    pid[$2]=$!
    local count=$(($(windows "$1" | wc -l) + 1)) before
    before=$(windows "$1")
    eventually "$2's window opens" has_windows "$1" "$count"
    window[$2]=$(windows "$1" | grep -vxF "${before:-none}")
    # Until it draws, a window shows what it opened over. So it is hidden for the move, or it would take the last one's picture along.
    local id=${window[$2]}
    xdotool windowunmap --sync "$id" windowsize "$id" 840 600 windowmove "$id" $(((count - 1) * 850)) 0 windowmap --sync "$id"
}

# check WHAT COMMAND...
check() {
    "${@:2}" >/dev/null || fail "$1"
    echo "ok: $1"
}

stops_cleanly() { kill -TERM "${pid[$1]}" && wait "${pid[$1]}"; }

declare -A pid window

# play_tag HOST GUEST: two programs with the tag game's rules play together.
play_tag() {
    local chaser='r > 0.8 && g < 0.3' runner='b > 0.9 && r < 0.5'
    open_window Tag host env TAG_LISTEN=127.0.0.1:0 timeout 600 "$1"
    eventually 'tag gives an invite' grep -q '^Invite: ' "$scratch/host.log"
    open_window Tag guest timeout 600 "$2" "$(sed -n 's/^Invite: //p' "$scratch/host.log")"
    eventually 'the guest sees the chaser' has_pixels "${window[guest]}" tag-guest "$chaser" 0
    eventually 'the guest sees itself' has_pixels "${window[guest]}" tag-guest "$runner" 0
    eventually 'the host sees the guest' has_pixels "${window[host]}" tag-host "$runner" 0
    xdotool windowfocus --sync "${window[guest]}" keydown Up
    eventually 'the guest runs out of sight' lacks_pixels "${window[host]}" tag-host-alone "$runner" 0
    xdotool keyup Up
}
