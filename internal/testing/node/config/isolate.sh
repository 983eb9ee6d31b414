# The first process of the node's namespaces. It prepares them, and runs its arguments.
set -eu

# Until this has run, a mount could reach the machine's own namespace.
mount --make-rprivate /
mount -t proc proc /proc

# Every file of the node is in memory, and ends with it.
for folder in /run /var/lib /var/log; do
  mount -t tmpfs -o mode=755 tmpfs $folder
done
mkdir /run/node /run/node/etc /run/node/etc-work /run/node/home
mkdir -m 1777 /run/node/tmp
mount -t overlay -o lowerdir=/etc,upperdir=/run/node/etc,workdir=/run/node/etc-work overlay /etc
rm -f /etc/hosts /etc/resolv.conf
echo "127.0.0.1 localhost node" >/etc/hosts
echo "nameserver 127.0.0.1" >/etc/resolv.conf

# These belong to the whole machine. The kubelet writes each, unless it reads the value that it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run/node)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

# There is no default route, and no link to any other network.
busybox hostname node
busybox ip link set lo up
busybox ip link add name pods type bridge
# Without an address of its own, a bridge takes one of its ports' and changes it as pods come and go.
busybox ip link set pods address 02:00:00:00:00:01 up
busybox ip address add "$NODE_ADDRESS/24" dev pods
busybox ip route add "$SERVICE_RANGE" dev pods
echo 1 >/proc/sys/net/ipv4/ip_forward

# The shell stays, to reap the processes that containerd detaches. When it exits, the kernel kills all the rest.
HOME=/run/node/home TMPDIR=/run/node/tmp "$@"
exit $?
