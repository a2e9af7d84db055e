package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/google/uuid"

	"treecms/internal/balance"
	"treecms/internal/fault"
	"treecms/store/cassandra"
)

type ringCommand struct {
	Store  string     `required:"" help:"cassandra://[user:password@]host[,host…]/keyspace" placeholder:"STORE"`
	Locate *uuid.UUID `help:"Show the tokens and replicas of one node's rows instead." placeholder:"UUID"`
	Sample int        `default:"20000" help:"About how many keys to sample. 0 samples none."`
	JSON   bool       `help:"Print JSON."`
}

func (c *ringCommand) Run(ctx context.Context, to console) (err error) {
	if !strings.HasPrefix(strings.ToLower(c.Store), "cassandra:") {
		return fault.New(fault.BadRequest, "only Cassandra has a ring: give --store a cassandra:// address")
	} else if c.Sample < 0 {
		return fault.New(fault.BadRequest, "--sample must not be negative")
	}
	ring, err := cassandra.ReadRing(ctx, c.Store)
	if err != nil {
		return err
	}
	if c.Locate == nil && c.Sample == 0 { // this much needs no quorum
		return show(to, c.JSON, balance.Measure(ring, nil), printBalance)
	}
	data, err := cassandra.Open(ctx, c.Store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	if c.Locate != nil {
		rows, err := balance.Locate(ctx, data, ring, *c.Locate)
		if err != nil {
			return err
		}
		return show(to, c.JSON, rows, printRows)
	}
	sample, err := balance.Sample(ctx, data, c.Sample)
	if err != nil {
		return err
	}
	return show(to, c.JSON, balance.Measure(ring, sample), printBalance)
}

func show[T any](to console, asJSON bool, result T, asTable func(*tabwriter.Writer, T)) error {
	if asJSON {
		encoder := json.NewEncoder(to.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	table := tabwriter.NewWriter(to.out, 0, 0, 2, ' ', 0)
	asTable(table, result)
	return table.Flush()
}

func printBalance(table *tabwriter.Writer, report balance.Report) {
	fmt.Fprintf(table, "NODE\tDATA CENTRE\tRACK\tTOKENS\tFAIR\tOF THE RING\tOF %d SAMPLED KEYS\n", report.SampledKeys)
	for _, n := range report.Nodes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%.1f%%\t%s\t%s\n", n.Address, printable(n.Datacenter), printable(n.Rack),
			len(n.Tokens), 100*n.FairShare, bar(n.RingShare), bar(n.KeyShare))
	}
	if len(report.Warnings) == 0 {
		fmt.Fprintln(table, "\nThe ring is balanced.")
		return
	}
	fmt.Fprintf(table, "\nWarning: the ring is out of balance.\n  %s\n\nRemedies:\n  %s\n",
		strings.Join(report.Warnings, "\n  "), strings.Join(report.Remedies, "\n  "))
}

func bar(share float64) string {
	const width = 20
	filled := min(width, int(math.Round(share*width)))
	return fmt.Sprintf("%s%s %5.1f%%", strings.Repeat("█", filled), strings.Repeat("░", width-filled), 100*share)
}

func printRows(table *tabwriter.Writer, rows []balance.Row) {
	fmt.Fprintln(table, "FOREST\tTABLE\tTOKEN\tREPLICAS\tKEY")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", printable(row.Forest), row.Table, row.Token, strings.Join(row.Replicas, " "), row.Key)
	}
}
