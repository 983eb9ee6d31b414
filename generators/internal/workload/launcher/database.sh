# The server wants the parts of the database's URL, which only the pod can read from its Secret.
parts=$(python3 -c '
import os, shlex, sys, urllib.parse as u
url = u.urlsplit(os.environ["OGX_STORAGE_SQL_CONNECTION_STRING"].strip())
if not (url.scheme.startswith("postgres") and url.hostname and url.username and url.path[1:]):
    sys.exit("The connection string must be postgresql://user:password@host:port/database.")
parts = dict(HOST=url.hostname, PORT=str(url.port or 5432), DB=url.path[1:], USER=url.username, PASSWORD=url.password or "")
for name, value in parts.items():
    print("export OGX_STORAGE_SQL_" + name + "=" + shlex.quote(u.unquote(value)))
for name, value in u.parse_qsl(url.query):
    if name not in ("sslmode", "sslrootcert", "sslcert", "sslkey"):
        sys.exit("The server cannot use the option " + name + " of the connection string.")
    print("export PG" + name.upper() + "=" + shlex.quote(value))
') || exit 1
eval "$parts"
