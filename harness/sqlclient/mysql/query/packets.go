package query

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"idlab/harness/dbresult"
)

// headerPlaceholder reserves the four bytes in which WritePacket writes the packet header.
const headerPlaceholder = "\x00\x00\x00\x00"

// ErrConnectionLost means that the server closed the connection or sent a malformed packet.
var ErrConnectionLost = errors.New("the connection to the server was lost")

// sendQuery sends one query and reads all its results.
func (c *Client) sendQuery(statement string) (dbresult.Result, error) {
	c.conn.ResetSequence()
	request := append([]byte(headerPlaceholder), protocol.COM_QUERY)
	// A server that rejects a packet sends an error before it disconnects, so read the response even if the write
	// fails.
	_ = c.conn.WritePacket(append(request, statement...))

	var result dbresult.Collector
	for hasMore := true; hasMore; {
		packet, err := c.readPacket()
		if err != nil {
			return dbresult.Result{}, err
		}
		switch packet[0] {
		case protocol.ERR_HEADER:
			result.Err, hasMore = parseErrorPacket(packet), false
		case protocol.OK_HEADER:
			hasMore = parseOKPacket(packet, &result)
		case protocol.LocalInFile_HEADER:
			err = c.sendFile(statement, string(packet[1:]))
		default:
			hasMore, err = c.readRows(&result)
		}
		if err != nil {
			return dbresult.Result{}, err
		}
	}
	if result.Err != nil {
		result.WarningCount = 0 // the count belongs to an earlier result
	}
	return result.BuildResult(), nil
}

func (c *Client) readPacket() ([]byte, error) {
	packet, err := c.conn.ReadPacket()
	if err != nil || len(packet) == 0 {
		return nil, ErrConnectionLost
	}
	return packet, nil
}

func parseErrorPacket(packet []byte) *dbresult.ServerError {
	const messageOffset = len("\xff" + "nn" + "#STATE")
	code := binary.LittleEndian.Uint16(packet[1:])
	return &dbresult.ServerError{Code: strconv.Itoa(int(code)), Message: string(packet[min(messageOffset, len(packet)):])}
}

// parseOKPacket stores the packet's counts in result, and reports whether another result follows.
func parseOKPacket(packet []byte, result *dbresult.Collector) (hasMore bool) {
	affected, _, size := protocol.LengthEncodedInt(packet[1:])
	rest := packet[1+size:]
	_, _, size = protocol.LengthEncodedInt(rest) // the last insert ID
	status, warnings := rest[size:], rest[size+2:]

	result.AffectedRows = int64(affected)
	result.HasTrailingCount = result.Columns != nil
	result.WarningCount = int(binary.LittleEndian.Uint16(warnings))
	return hasMoreResults(status)
}

func hasMoreResults(status []byte) bool {
	return binary.LittleEndian.Uint16(status)&protocol.SERVER_MORE_RESULTS_EXISTS != 0
}

// isEOFPacket distinguishes an EOF packet from a row that starts with the same byte.
func isEOFPacket(packet []byte) bool { return packet[0] == protocol.EOF_HEADER && len(packet) == 5 }

// readRows reads a result set, and reports whether another result follows.
func (c *Client) readRows(result *dbresult.Collector) (hasMore bool, err error) {
	var names []string
	var kinds []dbresult.CellKind
	for inRows := false; ; {
		packet, err := c.readPacket()
		switch {
		case err != nil:
			return false, err
		case packet[0] == protocol.ERR_HEADER:
			result.Err = parseErrorPacket(packet)
			return false, nil
		case isEOFPacket(packet) && inRows:
			result.WarningCount = int(binary.LittleEndian.Uint16(packet[1:]))
			return hasMoreResults(packet[3:]), nil
		case isEOFPacket(packet):
			result.StartResultSet(names...)
			inRows = true
		case inRows:
			row, err := parseRowPacket(packet, kinds)
			if err != nil {
				return false, ErrConnectionLost
			}
			result.AddRow(row...)
		default:
			column, err := protocol.FieldData(packet).Parse()
			if err != nil {
				return false, ErrConnectionLost
			}
			names = append(names, strings.ToValidUTF8(string(column.Name), "?"))
			kinds = append(kinds, getCellKind(column))
		}
	}
}

func getCellKind(column *protocol.Field) dbresult.CellKind {
	const binaryCharset = 63
	switch column.Type {
	case protocol.MYSQL_TYPE_TINY, protocol.MYSQL_TYPE_SHORT, protocol.MYSQL_TYPE_INT24, protocol.MYSQL_TYPE_LONG,
		protocol.MYSQL_TYPE_LONGLONG, protocol.MYSQL_TYPE_FLOAT, protocol.MYSQL_TYPE_DOUBLE,
		protocol.MYSQL_TYPE_NEWDECIMAL, protocol.MYSQL_TYPE_YEAR:
		return dbresult.KindNumber
	}
	if column.Charset == binaryCharset {
		return dbresult.KindBinary
	}
	return dbresult.KindText
}

func parseRowPacket(packet []byte, kinds []dbresult.CellKind) ([]dbresult.Cell, error) {
	row := make([]dbresult.Cell, len(kinds))
	for i, kind := range kinds {
		value, isNull, size, err := protocol.LengthEncodedString(packet)
		if err != nil {
			return nil, err
		}
		row[i] = dbresult.NewCell(value, kind)
		row[i].IsNull = isNull
		packet = packet[size:]
	}
	return row, nil
}

// sendFile responds to a LOCAL INFILE request.
func (c *Client) sendFile(statement, name string) error {
	file, err := c.openLocalFile(statement, name)
	if err != nil {
		return err
	}
	defer file.Close()
	packet := make([]byte, len(headerPlaceholder)+128<<10)
	for {
		size, err := io.ReadFull(file, packet[len(headerPlaceholder):])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("read %s: %w", name, err)
		}
		// An empty packet ends the file. After a failed write, the next read returns the cause.
		err = c.conn.WritePacket(packet[:len(headerPlaceholder)+size])
		if size == 0 || err != nil {
			return nil
		}
	}
}

func (c *Client) openLocalFile(statement, name string) (io.ReadCloser, error) {
	// A malicious server can request any file in response to any statement.
	if !strings.Contains(statement, name) {
		return nil, fmt.Errorf("the server requested file %q, which is not in the statement", name)
	}
	if stream, ok := registeredReaders.Load(name); ok {
		return io.NopCloser(stream.(io.Reader)), nil
	}
	if c.OpenFile == nil {
		return nil, fmt.Errorf("file %q is not registered for LOAD DATA LOCAL", name)
	}
	return c.OpenFile(name)
}
