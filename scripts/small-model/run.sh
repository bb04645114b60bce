#!/usr/bin/env bash
# Runs a small open chat model behind llama.cpp's server through the three endings, verifies the record, and has the
# same model judge it. Needs micromamba; installs the server and the model once, into PInspect's cache.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
model=${1:-HuggingFaceTB/SmolLM2-135M-Instruct}
cache=${PINSPECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinspect}/small-model
weights=$cache/${model//\//--}.gguf

if [ ! -x "$cache/env/bin/llama-server" ]; then
  command -v micromamba >/dev/null || { echo "Install micromamba first: llama.cpp comes from conda-forge." >&2; exit 2; }
  echo "Installing llama.cpp and Python from conda-forge into $cache" >&2
  micromamba create --quiet --yes --prefix "$cache/env" --channel conda-forge 'llama.cpp=*=cpu*' python=3.12 pip
fi
if [ ! -f "$weights" ]; then
  echo "Downloading and converting $model" >&2
  "$cache/env/bin/python" -m pip install --quiet gguf huggingface_hub safetensors
  "$cache/env/bin/python" "$here/convert.py" "$model" "$weights"
fi

mkdir -p "$root/results"
cd "$(mktemp -d "$root/results/small-model-XXXX")"
cp "$here/experiment.yaml" "$root/examples/peak/mission.md" .

"$cache/env/bin/llama-server" --model "$weights" --host 127.0.0.1 --port 41090 --ctx-size 8192 --parallel 1 \
  --threads "${THREADS:-2}" --jinja --chat-template-file "$here/chat.jinja" >server.log 2>&1 &
server=$!
trap 'kill "$server"' EXIT
until curl --silent --fail --output /dev/null --noproxy '*' http://127.0.0.1:41090/health; do
  kill -0 "$server" 2>/dev/null || { tail server.log >&2; trap - EXIT; exit 2; }
  sleep 1
done

pinspect() {
  printf '\n$ pinspect %s\n' "$*"
  node "$root/dist/cli/main.js" "$@"
}
pinspect lock experiment.yaml
pinspect run experiment.yaml --out record --jobs 1
pinspect status record
pinspect grade record --jobs 1
pinspect verify record
pinspect report record
echo "The record is in $PWD/record"
