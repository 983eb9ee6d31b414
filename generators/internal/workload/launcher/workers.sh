# The server takes its number of workers from the config, so it gets a copy that has it. 0.3.0 reads the variable.
export WEB_CONCURRENCY="${LLS_WORKERS:-$OGX_WORKERS}"
copy=/dev/shm/server-config.yaml
case $package-$(installed $package) in
llama_stack-0.[012].*) echo "Llama Stack runs only one worker before version 0.3." >&2 ;;
*)
  python3 -c '
import importlib, os, socket, sys, yaml
package, source, copy = sys.argv[1:]
if not os.path.isfile(source):
    source = importlib.import_module(package + ".core.utils.config_resolution").resolve_config_or_distro(source)
with open(source, "rb") as file:
    config = yaml.safe_load(file)
server = config["server"] = dict(config.get("server") or {}, workers=int(os.environ["WEB_CONCURRENCY"]))
# Workers share one socket, so the default of 0.4 and 0.5, which is two addresses, would fail.
server["host"] = server.get("host") or ("::" if socket.has_dualstack_ipv6() else "0.0.0.0")
with open(copy, "w") as file:
    yaml.safe_dump(config, file, sort_keys=False)
' $package "$config" $copy || exit 1
  config=$copy
  export LLAMA_STACK_CONFIG=$copy RUN_CONFIG_PATH=$copy OGX_CONFIG=$copy ;;
esac
