package store

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Statements on many rows take them as arrays on Postgres, where a round trip per row would dominate.

// matchAny returns a predicate, such as "IN (…)", that is true for the values, and the argument for its
// numbered parameter.
func (d *dialect) matchAny(parameter int, values []int64) (predicate string, arg any) {
	if d.kind == "postgres" {
		return fmt.Sprintf(`= ANY($%d::bigint[])`, parameter), values
	}
	source, arg := d.listValues(parameter, values)
	return `IN (SELECT value FROM ` + source + `)`, arg
}

// listValues returns a table with the values in its column value, and the argument for its numbered parameter.
// A subquery for each value is an index lookup whatever the planner's statistics are, which matchAny may not be.
func (d *dialect) listValues(parameter int, values []int64) (source string, arg any) {
	if d.kind == "postgres" {
		return fmt.Sprintf(`unnest($%d::bigint[]) AS list (value)`, parameter), values
	}
	list, _ := json.Marshal(values) // Integers always encode.
	return fmt.Sprintf(`json_each($%d)`, parameter), string(list)
}

// insertRows runs an INSERT statement, whose %s stands for its source, with rowCount rows. getRow returns
// int64 and []byte values. No two rows may conflict with each other.
func (d *dialect) insertRows(tx *transaction, statement string, rowCount int, getRow func(i int) []any) error {
	if rowCount == 0 {
		return nil
	}
	if d.kind == "postgres" {
		return insertArrays(tx, statement, rowCount, getRow)
	}
	source := `VALUES (?` + strings.Repeat(`, ?`, len(getRow(0))-1) + `)`
	prepared, err := tx.tx.PrepareContext(tx.ctx, fmt.Sprintf(statement, source))
	if err != nil {
		return err
	}
	defer prepared.Close()
	for i := 0; i < rowCount && err == nil; i++ {
		row := getRow(i)
		for j, value := range row {
			if data, ok := value.([]byte); ok {
				row[j] = emptyIfNil(data)
			}
		}
		_, err = prepared.Exec(row...) // The transaction has the timeout.
	}
	return err
}

func insertArrays(tx *transaction, statement string, rowCount int, getRow func(i int) []any) error {
	width := len(getRow(0))
	integers, binaries := make([][]int64, width), make([][][]byte, width)
	for i := range rowCount {
		for j, value := range getRow(i) {
			if data, ok := value.([]byte); ok {
				binaries[j] = append(binaries[j], emptyIfNil(data))
			} else {
				integers[j] = append(integers[j], value.(int64))
			}
		}
	}
	parameters, args := make([]string, width), make([]any, width)
	for j := range width {
		parameters[j], args[j] = fmt.Sprintf(`$%d::bigint[]`, j+1), integers[j]
		if binaries[j] != nil {
			parameters[j], args[j] = fmt.Sprintf(`$%d::bytea[]`, j+1), binaries[j]
		}
	}
	return tx.exec(fmt.Sprintf(statement, `SELECT * FROM unnest(`+strings.Join(parameters, ", ")+`)`), args...)
}

// emptyIfNil keeps an empty value from being stored as NULL.
func emptyIfNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
