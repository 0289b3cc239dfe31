package app

import (
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/radialine/radialine/api"
)

// loadKeys returns the keys of --api-keys and --api-keys-file.
func (a Access) loadKeys() (api.Keys, error) {
	keys, err := api.ParseKeys(strings.Join(a.APIKeys, "\n"))
	if err != nil {
		return nil, fmt.Errorf("--api-keys: %w", err)
	}
	if a.APIKeysFile == "" {
		return keys, nil
	}
	text, err := os.ReadFile(a.APIKeysFile)
	if err != nil {
		return nil, fmt.Errorf("--api-keys-file: %w", err)
	}
	fileKeys, err := api.ParseKeys(strings.TrimPrefix(string(text), "\ufeff"))
	if err != nil {
		return nil, fmt.Errorf("--api-keys-file: %w", err)
	}
	if len(fileKeys) == 0 {
		// A secret that failed to mount must not leave the server open.
		return nil, fmt.Errorf("--api-keys-file: %s holds no keys", a.APIKeysFile)
	}
	return append(keys, fileKeys...), nil
}

// listen opens addr, which must be a loopback address unless allowPublic is set.
func listen(addr string, allowPublic bool) (*net.TCPListener, error) {
	address, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--addr must be HOST:PORT: %w", err)
	}
	if !address.IP.IsLoopback() && !allowPublic {
		return nil, fmt.Errorf("--addr %q is open to the network and there are no API keys; set --api-keys, or --allow-anonymous to let anyone in", addr)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --addr", err)
	}
	return listener, nil
}
