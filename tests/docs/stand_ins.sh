# Comes before each `sh` block of the docs. What would install or download is checked and not done.

set -o pipefail

lgbench() {
    case $1 in
    run | judge) python -m lgbench "$@" $WITH ;;
    fetch) for name in "${@:2}"; do grep -q "^$name:" "$ROOT/harness/support/sources.yaml"; done ;;
    *) python -m lgbench "$@" ;;
    esac
}

make() { command make --dry-run -C "$ROOT" "$@"; }

source() { test "$1" = .venv/bin/activate; }

# Only `pip install .` and `pip install -e ".[EXTRA]"`.
pip() {
    [[ $1 == install && ${*:2} =~ ^(-e\ )?\.(\[(.+)\])?$ ]]
    grep -q "^${BASH_REMATCH[3]:-dependencies} = \[" "$ROOT/pyproject.toml"
}

hf() { test "$1" = download; }
