package models

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

// The layout of a saved model, with integers in little-endian order:
//
//	uint32  formatVersion
//	uint32  the length of the header
//	        the header, as JSON
//	        the body: the network, as its algorithm wrote it, or the forecaster
//	uint32  the CRC-32 of all the above
const formatVersion = 2

// The causes of a failure to load. ErrMalformed means that the checksum matches but the content is invalid.
var (
	ErrTruncated = errors.New("the saved model is truncated")
	ErrChecksum  = errors.New("the saved model is corrupt or truncated")
	ErrMalformed = errors.New("the saved model is malformed")
)

// header holds all of a model except its body. Version 1 differs only in its header: see headerV1.
type header struct {
	Report *Report         `json:"report"`
	Skill  eval.SkillScore `json:"skill"`
	// Tabular is zero for a forecast.
	Tabular tabular.State `json:"tabular,omitzero"`
}

// Save writes the model in a form that Load restores exactly.
func (m *Model) Save(w io.Writer) error {
	h := header{Report: m.report, Skill: m.skill}
	if model, ok := m.taskModel.(*tabular.Model); ok {
		h.Tabular = model.State()
		return writeEnvelope(w, h, model.Network().Save)
	}
	return writeEnvelope(w, h, m.taskModel.(*ForecastModel).Save)
}

func writeEnvelope(w io.Writer, h header, writeBody func(io.Writer) error) error {
	headerJSON, err := json.Marshal(h)
	if err != nil {
		return err
	}
	checksum := crc32.NewIEEE()
	checksummed := io.MultiWriter(w, checksum)
	if err := binary.Write(checksummed, binary.LittleEndian, [2]uint32{formatVersion, uint32(len(headerJSON))}); err != nil {
		return err
	}
	if _, err := checksummed.Write(headerJSON); err != nil {
		return err
	}
	if err := writeBody(checksummed); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, checksum.Sum32())
}

// Load reads a saved model from all of r. Invalid data gives ErrTruncated, ErrChecksum or ErrMalformed,
// and a model from a newer release a fault.Unprocessable.
func Load(r io.Reader) (*Model, error) {
	h, body, err := readEnvelope(r)
	if err != nil {
		return nil, err
	}
	return decodeModel(h, body)
}

func decodeModel(h header, body []byte) (*Model, error) {
	algorithm, err := findAlgorithm(h.Report.Algorithm)
	if err != nil {
		return nil, newUnsupportedError(fmt.Sprintf("algorithm %.80q", h.Report.Algorithm))
	}
	m := &Model{report: h.Report, skill: h.Skill}
	m.taskModel, err = loadBody(h, bytes.NewReader(body), algorithm)
	if err == nil {
		err = m.validateReport()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return m, nil
}

func loadBody(h header, body io.Reader, algorithm learn.Algorithm) (taskModel, error) {
	if h.Report.Forecast != nil {
		forecaster, err := forecast.Load(body, algorithm)
		return &ForecastModel{forecaster}, err
	}
	network, err := algorithm.Load(body)
	if err != nil {
		return nil, fmt.Errorf("%s network: %w", h.Report.Algorithm, err)
	}
	return tabular.NewModel(h.Tabular, network)
}

// readEnvelope verifies the checksum before it reads the version, so that corruption is not reported as a newer format.
func readEnvelope(r io.Reader) (h header, body []byte, err error) {
	const wordSize = 4
	data, err := io.ReadAll(r)
	if err != nil {
		return h, nil, err
	}
	if len(data) < 3*wordSize {
		return h, nil, fmt.Errorf("%w: it has %d bytes", ErrTruncated, len(data))
	}
	data, expected := data[:len(data)-wordSize], binary.LittleEndian.Uint32(data[len(data)-wordSize:])
	if actual := crc32.ChecksumIEEE(data); actual != expected {
		return h, nil, fmt.Errorf("%w: CRC-32 is %08x, expected %08x", ErrChecksum, actual, expected)
	}
	version := binary.LittleEndian.Uint32(data)
	if version < 1 || version > formatVersion {
		return h, nil, newUnsupportedError(fmt.Sprintf("format version %d", version))
	}
	headerLength, content := int64(binary.LittleEndian.Uint32(data[wordSize:])), data[2*wordSize:]
	if headerLength > int64(len(content)) {
		return h, nil, fmt.Errorf("%w: header length %d exceeds the remaining %d bytes", ErrMalformed, headerLength, len(content))
	}
	if version == 1 {
		h, err = decodeHeaderV1(content[:headerLength])
	} else {
		err = json.Unmarshal(content[:headerLength], &h)
	}
	if err != nil {
		return h, nil, fmt.Errorf("%w: header: %w", ErrMalformed, err)
	}
	if h.Report == nil {
		return h, nil, fmt.Errorf("%w: the header has no report", ErrMalformed)
	}
	return h, content[headerLength:], nil
}

func newUnsupportedError(feature string) error {
	return fault.New(fault.Unprocessable, "the model was saved with %s, which this release does not know; upgrade the server", feature)
}
