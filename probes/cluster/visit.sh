# Runs on a node: sh -c SCRIPT sh DOCTOR SECONDS ARGUMENT...    A DOCTOR of - arrives on standard input.
#
# It passes through the user's login shell, which may be csh. So it is sent as one line, without these comments, and
# has no exclamation mark before a word and no backslash.
doctor=$1; seconds=$2; shift 2; folder=; pid=; guard=;

signal() { kill -s "$1" -- "-$pid" || kill -s "$1" "$pid"; };
finish() {
    trap "" TERM HUP INT PIPE;
    if [ -n "$pid" ]; then
        signal TERM;
        for second in 1 2 3; do kill -0 "$pid" && sleep 1; done;
        signal KILL;
    fi;
    [ -z "$folder" ] || rm -rf "$folder";
    [ -z "$guard" ] || { kill "$guard"; wait "$guard"; };
};
trap "finish 2>/dev/null" EXIT;
trap 'trap "" TERM HUP INT PIPE; exit 143' TERM HUP INT PIPE;

# Whatever a login prints comes before this line.
echo; echo ACCEL_DOCTOR_VISIT;

if [ "$doctor" = - ]; then
    # The first folder that is not mounted noexec. The executable unpacks itself there too.
    for place in "${TMPDIR:-/tmp}" /var/tmp "$HOME"; do
        # Named before it is made, so that no signal comes between its making and our knowing of it.
        folder=$(mktemp -u "$place/accel-doctor.XXXXXXXX" 2>/dev/null);
        mkdir -m 700 "$folder" 2>/dev/null || { folder=; continue; };
        doctor=$folder/accel-doctor;
        touch "$doctor"; chmod 700 "$doctor";
        [ -x "$doctor" ] && break;
        rm -rf "$folder"; folder=;
    done;
    [ -n "$folder" ] || exit 125;
    cat > "$doctor" || exit 125;
    TMPDIR=$folder; export TMPDIR;
else
    [ -x "$doctor" ] || doctor=$(command -v accel-doctor) || exit 127;
fi;

# In a process group of its own, so that all of it can be ended.
$(command -v setsid) "$doctor" "$@" < /dev/null &
pid=$! ;

# sshd does not end a command whose client has gone. Writing to that client is the way to notice.
(
    trap "" PIPE;
    trap 'kill "$nap"; wait; exit' TERM;
    while [ "$seconds" -gt 0 ] && echo >&3; do
        # A signal that comes as this subshell starts is lost, so it also looks for itself.
        kill -0 "$pid" || exit;
        seconds=$((seconds - 1));
        sleep 1 3>&- & nap=$! ;
        wait "$nap";
    done;
    kill $$;
) 3>&2 > /dev/null 2>&1 < /dev/null &
guard=$! ;
wait "$pid"
