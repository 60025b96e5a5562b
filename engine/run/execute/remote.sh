# The far end of a trip, run by sh in the unpacked copy of a scratch folder. unrace appends a
# function `work` made of calls of `step`, and then a call of `serve`. Lines that start with
# "unrace:" report back. Standard input stays open for as long as unrace wants the answer.

root=$(pwd -P)

find_toolkit() {
    PATH=$PATH${CUDA_HOME:+:$CUDA_HOME/bin}${CUDA_PATH:+:$CUDA_PATH/bin}:/usr/local/cuda/bin
    nvcc=$(command -v nvcc) || return 0
    toolkit=$(dirname "$(readlink -f "$nvcc")")/..
    for folder in "$toolkit/lib64" "$toolkit/lib"; do
        [ -e "$folder/libcudart.so" ] || continue
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder"
        export LIBRARY_PATH="${LIBRARY_PATH:+$LIBRARY_PATH:}$folder"
    done
}

# step LABEL RESULTS FOLDER INPUT SECONDS WORD...
# timeout makes a process group, through which whatever the command forks is ended too.
step() {
    echo "unrace:step $1"
    results=$2 folder=$3 input=$4 seconds=$5
    shift 5
    (cd "$folder" && ulimit -c 0 && ulimit -f 4194304 && exec timeout -k 2 "$seconds" env "$@") \
        <"$input" >"$results/output" 2>"$results/errors" &
    group=$!
    echo "$group" >"$results/group"
    wait "$group"
    echo $? >"$results/status"
    kill -KILL "-$group" 2>/dev/null
    rm -f "$results/group"
}

succeeded() {
    [ "$(cat "$1/status")" = 0 ]
}

send_results() {
    find run* -maxdepth 1 \( -name output -o -name errors \) -size +65M -exec truncate -s 65M {} +
    echo "unrace:results"
    find run* -maxdepth 1 -type f \( -name output -o -name errors -o -name status \
        -o -name 'report*' \) | tar czf - -T - | base64
    echo "unrace:end"
}

clean_up() {
    trap '' HUP INT PIPE TERM
    kill -KILL "$worker" "$listener" 2>/dev/null
    for group in $(cat run*/group 2>/dev/null); do
        kill -KILL "-$group" 2>/dev/null
    done
    cd / && chmod -R u+rwx "$root" 2>/dev/null
    rm -rf "$root"
}

serve() {
    trap clean_up EXIT
    trap 'exit 1' HUP INT PIPE TERM
    find_toolkit
    [ ! -e probe.c ] || gcc -std=gnu11 -D_GNU_SOURCE -shared -fPIC -fvisibility=hidden \
        -o probe.so probe.c -ldl -pthread || exit 1
    [ ! -e overlay.c ] || gcc -std=gnu11 -D_GNU_SOURCE -o unrace-overlay overlay.c || exit 1
    echo "unrace:root $root"
    exec 3<&0
    cat <&3 >/dev/null 2>&1 &
    listener=$!
    { work; send_results; kill "$listener"; } 3<&- &
    worker=$!
    wait "$listener" 2>/dev/null
    exit 0
}
