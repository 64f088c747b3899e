# What the manual's shell examples take for granted.
set -euo pipefail

# A proxy runs as if in another terminal, on a free port, until the example ends.
snugfit() {
  if [[ $1 != proxy ]]; then
    command snugfit "$@"
    return
  fi
  env snugfit "$@" --listen "$PROXY" &
  proxy=$!
  trap 'kill $proxy' EXIT
  until command curl --silent --fail --output /dev/null "http://$PROXY/snugfit/health"; do
    kill -0 $proxy
    sleep 0.1
  done
}

curl() {
  [[ ${proxy-} ]] || snugfit proxy --upstream "$UPSTREAM" --store
  command curl --silent --show-error --fail "$@"
}

