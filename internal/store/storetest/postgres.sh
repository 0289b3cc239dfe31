#!/usr/bin/env bash
# Runs a temporary Postgres on loopback, as root or not.
#
#   postgres.sh start DIR          starts the cluster in DIR, creating it if it is missing, and prints its URL
#   postgres.sh stop DIR           stops it immediately, as a crash would
#   postgres.sh clone DIR PRIMARY  creates a standby in DIR of the stopped cluster in PRIMARY
#   postgres.sh pgbouncer DIR      runs PgBouncer in the foreground, configured by DIR/pgbouncer.ini
#
# A missing program is fetched with Homebrew, or with apt into a cache directory, which needs no
# privileges and leaves no system service behind.
set -euo pipefail

action=$1 dir=$2 program=postgres
[ "$action" != pgbouncer ] || program=pgbouncer
if [ "$(id -u)" = 0 ]; then
	cache=/var/cache/radialine/$program # the unprivileged server could not read root's home
else
	cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/radialine/$program
fi

find_pgbouncer() {
	local path
	path=$(PATH=$PATH:/usr/sbin:$cache/usr/sbin command -v pgbouncer) && dirname "$path"
}

find_postgres() {
	local directory
	for directory in "$(dirname "$(command -v initdb || echo /none/initdb)")" /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
		{/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin "$cache"/usr/lib/postgresql/*/bin; do
		if [ -x "$directory/initdb" ] && [ -x "$directory/pg_ctl" ] && [ -x "$directory/postgres" ]; then
			echo "$directory"
			return
		fi
	done
	return 1
}

unpack_with_apt() {
	local work package
	umask 022
	mkdir -p "$(dirname "$cache")"
	work=$(mktemp -d "$cache.XXXXXX")
	chmod 755 "$work"
	mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$work/files"
	local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Debug::NoLocking=1)
	"${apt[@]}" update
	package=$program
	if [ "$program" = postgres ]; then
		package=$(apt-cache "${apt[@]:2}" depends postgresql | grep -o -m1 'postgresql-[0-9][0-9]*')
	fi
	"${apt[@]}" install --download-only --reinstall --no-install-recommends -y "$package"
	for package in "$work"/cache/archives/*.deb; do
		dpkg -x "$package" "$work/files"
	done
	mv -T "$work/files" "$cache" || [ -d "$cache" ] # another run may have been quicker
	rm -rf "$work"
}

install_program() {
	echo "$program is not installed; fetching it for the tests."
	if command -v apt-get >/dev/null; then
		unpack_with_apt
	elif command -v brew >/dev/null; then
		brew install "${program/postgres/postgresql@17}"
	else
		echo "Neither apt nor Homebrew is available. Install $program."
		exit 1
	fi
}

# Sets command to run a program of $bin. Postgres and PgBouncer refuse to run as root.
build_command() {
	command=("$bin/$1" "${@:2}")
	if [[ $bin == "$cache"/* ]]; then
		command=(env "LD_LIBRARY_PATH=$(printf '%s:' "$cache"/{usr/,}lib/*-linux-gnu*)$cache/usr/lib" "${command[@]}")
	fi
	if [ "$(id -u)" = 0 ]; then
		command=(setpriv --reuid="$(id -u nobody)" --regid="$(id -g nobody)" --clear-groups "${command[@]}")
	fi
}

run_logged() {
	build_command "$@"
	(cd / && LC_ALL=C "${command[@]}" >>"$dir/control.log" 2>&1)
}

create() {
	od -An -N12 -tx1 /dev/urandom | tr -d ' \n' >"$dir/password"
	if [ "$(id -u)" = 0 ]; then
		chown -R nobody "$dir"
	fi
	run_logged initdb -D "$dir/data" -U postgres -A scram-sha-256 --pwfile="$dir/password" -E UTF8 --no-sync
}

listen_on() {
	run_logged pg_ctl start -w -D "$dir/data" -l "$dir/server.log" \
		-o "-p $1 -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=400" &&
		echo "$1" >"$dir/port"
}

# A cluster keeps its first port, so that its clients find it again after a restart.
start() {
	[ -d "$dir/data" ] || create || return
	if [ -f "$dir/port" ]; then
		listen_on "$(cat "$dir/port")"
	else
		listen_on $((20000 + RANDOM % 10000)) || listen_on $((20000 + RANDOM % 10000)) || listen_on $((20000 + RANDOM % 10000))
	fi
}

print_url() {
	echo "postgres://postgres:$(cat "$1/password")@127.0.0.1:$(cat "$1/port")/postgres?sslmode=disable"
}

"find_$program" >/dev/null || install_program >&2
bin=$("find_$program")

case $action in
start)
	start || { tail -n 20 "$dir"/*.log >&2 && exit 1; }
	print_url "$dir"
	;;
stop)
	[ ! -f "$dir/data/postmaster.pid" ] || run_logged pg_ctl stop -w -m immediate -D "$dir/data"
	;;
clone)
	cp -Rp "$3/password" "$3/data" "$dir"
	touch "$dir/data/standby.signal"
	echo "primary_conninfo = '$(print_url "$3")'" >>"$dir/data/postgresql.auto.conf"
	[ "$(id -u)" != 0 ] || chown -R nobody "$dir"
	;;
pgbouncer)
	build_command pgbouncer "$dir/pgbouncer.ini"
	exec "${command[@]}"
	;;
*)
	echo "usage: postgres.sh start|stop|clone|pgbouncer DIR [PRIMARY_DIR]" >&2
	exit 2
	;;
esac
