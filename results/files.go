package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// readJSON reads one of our own files, which all carry their format's version.
func readJSON(path string, into any, strict bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	// The version is read alone first: another format may differ in every other field.
	var format struct {
		Version *int `json:"version"`
	}
	if err := json.Unmarshal(text, &format); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%s is damaged at line %d: %w", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	if format.Version == nil {
		return fmt.Errorf("%s is not a file of Mutiny's: it has no format version", path)
	}
	if *format.Version != FormatVersion {
		return fmt.Errorf("%s has format version %d, and this release of Mutiny reads version %d", path, *format.Version, FormatVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if strict {
		decoder.DisallowUnknownFields()
	}
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeJSON(path string, v any) error {
	return writeFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(v)
	})
}

// writeFile writes under another name first, so that a full disk or a kill never leaves half a file.
func writeFile(path string, write func(io.Writer) error) error {
	draft := path + ".part"
	_ = os.Remove(draft) // It might be a link.
	defer os.Remove(draft)
	if err := writeInPlace(draft, write); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	return errors.Join(err, file.Close())
}
