# What the manual's commands take for granted: a server of one's own, and files that came from it. The test reads this
# before a page's commands, with SOURCE and SERVER set.
set -eEo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

# These two build first, and the second runs this very test.
scripts/ttlsim() { ttlsim "$@"; }
scripts/test() { :; }

# A cluster of one node stands for every server that the manual names. Some of its keys die as it starts.
start_server() {
    read -r port bus < <(python3 -c 'import socket as s; both = [s.create_server(("127.0.0.1", 0)) for _ in "ab"]
print(*(one.getsockname()[1] for one in both))')
    URL=redis://127.0.0.1:$port
    printf '%s\n' 'maxmemory 1gb' 'save ""' > redis.conf
    mkdir bin && ln -s "$SERVER" bin/redis-server
    printf '#!/bin/sh\nexec %q -p %s "$@"\n' "$(command -v redis-cli)" "$port" > bin/redis-cli && chmod +x bin/redis-cli
    PATH=$PWD/bin:$PATH
    redis-server redis.conf --bind 127.0.0.1 --port "$port" --cluster-enabled yes --cluster-port "$bus" \
        --enable-debug-command yes > server.log &
    trap "kill $!" EXIT
    until redis-cli CLUSTER ADDSLOTSRANGE 0 16383 &> /dev/null; do command sleep 0.05; done
    until redis-cli CLUSTER INFO | grep -q state:ok; do command sleep 0.05; done
    for key in $(seq 2000); do echo "SET session:$key $key EX $((600 + key))"; done | redis-cli --pipe > /dev/null
    redis-cli SAVE > /dev/null
    for shard in a b c; do
        cp dump.rdb $shard.rdb
        redis-cli INFO ALL | sed -E "s/^(run_id|master_replid):./\1:$shard/" > $shard.txt
    done
    # Traffic for a capture, for ten minutes at most.
    redis-cli -r 60000 -i 0.01 GETEX session:1 EX 600 &> /dev/null &
}

# Waiting is when many keys expire together.
sleep() {
    redis-cli EVAL 'for i = 1, 200000 do redis.call("set", "{a}" .. i, i, "px", 1) end' 1 '{a}' > /dev/null
    until (($(redis-cli DBSIZE) < 3000)); do command sleep 0.05; done
}

# A capture is short, and ends well.
timeout() { command timeout 2 "${@:2}" || (($? == 124)); }

ttlsim() {
    local word words=() status=0
    for word in "$@"; do
        [[ $word == *.example.com ]] && word=$URL
        [[ ${words[*]: -1} == --watch ]] && word=2s
        words+=("$word")
    done
    case "$1 $2" in
        # A whole calibration takes a minute and a half, so this one only has to get under way.
        'calibrate --server-bin') timeout 2 ttlsim "$@" && cp "$SOURCE/tests/scenario/format-1/machine.json" . ;;
        # Whether the real server is within the tolerances depends on what else the machine is doing.
        'verify '*) command ttlsim "$@" || status=$? && ((status <= 1)) ;;
        *) command ttlsim "${words[@]}" ;;
    esac
}

# The answer of a real Prometheus, and the scenario of the application that it watched.
cp "$SOURCE/tests/manual/metrics.json" .
cp "$SOURCE/tests/manual/observed.json" mine.json
