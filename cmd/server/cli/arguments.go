package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// arguments is a parsed command line.
type arguments struct {
	command   command
	serverURL string
	printJSON bool
	// positional is the command's one positional argument, or "".
	positional string
	// query and header hold the operation's options, which only the server validates, and flags the
	// command's own.
	query, flags url.Values
	header       http.Header
}

// commonFlags apply to every command.
type commonFlags struct {
	Server string `env:"RADIALINE_SERVER" default:"http://127.0.0.1:8080" placeholder:"URL" help:"The server. Its API key is read from RADIALINE_API_KEY."`
	JSON   bool   `name:"json" help:"Print the server's JSON response."`
}

// parseArguments parses args. For --help it prints and exits.
func parseArguments(args []string) (*arguments, error) {
	spec, err := loadAPISpec()
	if err != nil {
		return nil, err
	}
	var common commonFlags
	commands, grammars := listCommands(), map[string]reflect.Value{}
	options := []kong.Option{kong.Name("radialine")}
	for _, c := range commands {
		grammars[c.name] = newGrammar(c, spec.listFlags(c))
		options = append(options, kong.DynamicCommand(c.name, c.help, "", grammars[c.name].Interface()))
	}
	parser, err := kong.New(&common, options...)
	if err != nil {
		return nil, err
	}
	parsed := &arguments{query: url.Values{}, flags: url.Values{}, header: http.Header{}}
	result, err := parser.Parse(extractParams(joinNegativeValues(args), parsed.query))
	if err != nil {
		return nil, newUsageError("%w", err)
	}
	parsed.command = commands[slices.IndexFunc(commands, func(c command) bool { return c.name == result.Selected().Name })]
	parsed.serverURL, parsed.printJSON = common.Server, common.JSON
	if !strings.Contains(common.Server, "://") {
		parsed.serverURL = "http://" + common.Server
	}
	parsed.collectValues(grammars[parsed.command.name].Elem(), spec.listFlags(parsed.command))
	return parsed, nil
}

// newGrammar returns a pointer to a struct for kong, with a field for each flag in order, and then
// one for the positional argument. The option min_score becomes --min-score, and --min_score too.
func newGrammar(c command, flags []flagSpec) reflect.Value {
	var fields []reflect.StructField
	for i, flag := range flags {
		name := strings.ToLower(strings.ReplaceAll(flag.name, "_", "-"))
		tag := fmt.Sprintf("name:%q help:%q", name, strings.ReplaceAll(flag.help, "$", "$$"))
		fieldType := reflect.TypeFor[*bool]()
		if !flag.isBool {
			fieldType = reflect.TypeFor[[]string]()
			tag += ` sep:"none" placeholder:"VALUE"`
		}
		if name != flag.name {
			tag += fmt.Sprintf(" aliases:%q", flag.name)
		}
		if flag.short != "" {
			tag += fmt.Sprintf(" short:%q", flag.short)
		}
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Flag", i), Type: fieldType, Tag: reflect.StructTag(tag)})
	}
	tag := fmt.Sprintf(`arg:"" optional:"" help:%q`, c.argument)
	fields = append(fields, reflect.StructField{Name: "Argument", Type: reflect.TypeFor[string](), Tag: reflect.StructTag(tag)})
	return reflect.New(reflect.StructOf(fields))
}

func (a *arguments) collectValues(grammar reflect.Value, flags []flagSpec) {
	a.positional = grammar.Field(len(flags)).String()
	destinations := map[string]interface{ Add(name, value string) }{"query": a.query, "header": a.header, "": a.flags}
	for i, flag := range flags {
		values, _ := reflect.TypeAssert[[]string](grammar.Field(i))
		if value, _ := reflect.TypeAssert[*bool](grammar.Field(i)); value != nil {
			values = []string{strconv.FormatBool(*value)}
		}
		for _, value := range values {
			destinations[flag.location].Add(flag.name, value)
		}
	}
}

// joinNegativeValues rewrites --missing -999 as --missing=-999, which kong would not take for a short flag.
func joinNegativeValues(args []string) (joined []string) {
	negative := regexp.MustCompile(`^-[\d.]`)
	for i, arg := range args {
		if i > 0 && strings.HasPrefix(args[i-1], "--") && negative.MatchString(arg) {
			joined[len(joined)-1] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

// extractParams moves each --params.NAME flag from args to query. Those names depend on the
// algorithm, so they cannot be in the grammar.
func extractParams(args []string, query url.Values) (remaining []string) {
	for i := 0; i < len(args); i++ {
		flag, isParam := strings.CutPrefix(args[i], "--params.")
		if !isParam {
			remaining = append(remaining, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(flag, "=")
		if !hasValue {
			value = "true"
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
				i++
				value = args[i]
			}
		}
		query.Add("params."+strings.ReplaceAll(name, "-", "_"), value)
	}
	return remaining
}
