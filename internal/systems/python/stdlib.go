package python

import (
	"slices"
	"strings"
)

// standardModules are in every Python from 3.10 to 3.14. Those that are built
// in or frozen are left out, since no file can take their place.
var standardModules = strings.Fields(`
	argparse array ast asyncio base64 bdb binascii bisect bz2 cProfile calendar cmath cmd code codeop collections colorsys
	compileall concurrent configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm
	decimal difflib dis doctest email ensurepip enum fcntl filecmp fileinput fnmatch fractions ftplib functools getopt
	getpass gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib importlib inspect ipaddress json keyword
	linecache locale logging lzma mailbox math mimetypes mmap modulefinder multiprocessing netrc numbers opcode operator
	optparse pathlib pdb pickle pickletools pkgutil platform plistlib poplib pprint profile pstats pty py_compile pyclbr
	pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select
	selectors shelve shlex shutil signal smtplib socket socketserver sqlite3 ssl statistics string stringprep struct
	subprocess symtable sysconfig syslog tabnanny tarfile tempfile termios textwrap threading timeit tkinter token tokenize
	trace traceback tracemalloc tty turtle types typing unicodedata unittest urllib uuid venv warnings wave weakref
	webbrowser wsgiref xml xmlrpc zipapp zipfile zlib zoneinfo`)

// HidesStandardModule reports whether a module on PYTHONPATH is imported in place of one of Python's own.
func HidesStandardModule(module string) bool {
	return slices.Contains(standardModules, module)
}
