// Package textfile reads small text files as people save them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest file that Read takes.
const MaxBytes = 1 << 20

// Read returns a file's text in UTF-8. Its errors leave the path out, which may be a secret given by mistake.
func Read(path string) ([]byte, error) {
	data, err := readAtMost(path, MaxBytes+1)
	if pathErr, isPathErr := errors.AsType[*fs.PathError](err); isPathErr {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return nil, err
	case len(data) > MaxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	default:
		return Decode(data), nil
	}
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The path is the operator's own setting.
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Decode undoes the byte order mark of Windows editors and the UTF-16 of PowerShell.
func Decode(data []byte) []byte {
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text
}
