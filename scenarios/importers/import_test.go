package importers

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"

	"github.com/pileup-sim/pileup/internal/testfiles"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
)

const configs = "testdata/configs/"

// fixtureSecrets stand wherever the fixtures have a password or a token.
var fixtureSecrets = regexp.MustCompile(`hunter2|271828`)

func fixtures(t testing.TB) []string {
	names, err := filepath.Glob(configs + "*.*[^d]")
	if err != nil || len(names) < 9 {
		t.Fatal(names, err)
	}
	return names
}

func sources(args ...string) []Source {
	var list []Source
	for _, arg := range args {
		name, path, _ := strings.Cut(arg, "=")
		list = append(list, Source{Name: name, Path: path})
	}
	return list
}

func mustImport(t testing.TB, args ...string) *Fragment {
	t.Helper()
	f, err := Import(sources(args...), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// inFolder makes a fresh folder the current one, with files given as name, text, name, text.
func inFolder(t testing.TB, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		testfiles.Write(t, files[i], files[i+1])
	}
}

// flatten decodes a fragment with the TOML library, into "path = value" lines.
func flatten(t testing.TB, text string) map[string]string {
	t.Helper()
	var document map[string]any
	if _, err := toml.Decode(text, &document); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	flat := map[string]string{}
	var visit func(spec.Path, any)
	visit = func(path spec.Path, value any) {
		flat[path.String()] = fmt.Sprint(value)
		if table, ok := value.(map[string]any); ok {
			for key, inner := range table {
				visit(path.With(key), inner)
			}
		}
	}
	visit(nil, document)
	return flat
}

// expect checks claims, one to a line: "PATH = VALUE", "no PATH", "omissions N", or "omits WORDS ... WORDS".
func expect(t *testing.T, f *Fragment, claims string) {
	t.Helper()
	flat, omissions := flatten(t, f.TOML()), fmt.Sprintln(f.Omissions)
	for claim := range strings.Lines(strings.TrimSpace(claims)) {
		claim = strings.TrimSpace(claim)
		if words, ok := strings.CutPrefix(claim, "omits "); ok {
			pattern, found := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(words), ` \.\.\. `, ".*")), false
			for _, omission := range f.Omissions {
				found = found || pattern.MatchString(omission.String())
			}
			if !found {
				t.Errorf("not true: %s\n%s", claim, omissions)
			}
		} else if count, ok := strings.CutPrefix(claim, "omissions "); ok {
			if count != fmt.Sprint(len(f.Omissions)) {
				t.Errorf("not %s omissions:\n%s", count, omissions)
			}
		} else if path, ok := strings.CutPrefix(claim, "no "); ok {
			if value, found := flat[path]; found {
				t.Errorf("%s = %s, want none", path, value)
			}
		} else if path, value, _ := strings.Cut(claim, " = "); flat[path] != value {
			t.Errorf("%s = %q, want %q", path, flat[path], value)
		}
	}
	if t.Failed() {
		t.Log(f.TOML())
	}
}

func TestNoSecretIsCopied(t *testing.T) {
	for _, path := range fixtures(t) {
		f := mustImport(t, "="+path)
		if output := f.TOML() + f.Starter("x"); fixtureSecrets.MatchString(output) {
			t.Errorf("%s leaks:\n%s", path, output)
		}
	}
}

// Cutting a file short or dropping a character breaks it in every way that its syntax can break.
func TestNoErrorQuotesASecret(t *testing.T) {
	texts := map[string]string{}
	for _, path := range append(fixtures(t), configs+"conf.d/shop.conf") {
		texts[filepath.Base(path)] = testfiles.Read(t, path)
	}
	inFolder(t)
	for name, text := range texts {
		for _, secret := range fixtureSecrets.FindAllStringIndex(text, -1) {
			for _, broken := range []string{
				text[:secret[1]], text[:secret[0]] + "*" + text[secret[0]:], text[:secret[0]] + "&" + text[secret[0]:],
				text[:secret[0]] + `"` + text[secret[0]:], text[:secret[1]] + text[secret[1]+1:], text[:secret[0]] + `\u` + text[secret[0]:],
			} {
				testfiles.Write(t, name, broken)
				f, err := Import(sources("="+name), Options{})
				output := fmt.Sprint(err)
				if err == nil {
					output = f.TOML()
				}
				if fixtureSecrets.MatchString(output) {
					t.Errorf("%s leaks:\n%s", name, output)
				}
			}
		}
	}
}

func TestEverySettingNamesItsLine(t *testing.T) {
	for _, path := range fixtures(t) {
		for line := range strings.Lines(mustImport(t, "="+path).TOML()) {
			if strings.Contains(line, " = ") && !strings.HasPrefix(line, "#") && !regexp.MustCompile(` # `+configs+`\S+:[1-9]`).MatchString(line) {
				t.Errorf("no origin: %s", line)
			}
		}
	}
	for file, want := range map[string]string{
		"nginx.conf":             `proxy_read_timeout = "2m" +# \S+conf.d/shop.conf:9\n`,
		"haproxy.cfg":            `timeout.queue = "2s" +# \S+haproxy.cfg:36\n`,
		"server.xml":             `connectionTimeout = 20000 +# \S+server.xml:15\n`,
		"application.yml":        `maximumPoolSize = 20 +# \S+application.yml:7\n`,
		"application.properties": `maximumPoolSize = 6 +# \S+application.properties:13\n`,
		"grpc.json":              `timeout = "2.5s" +# \S+grpc.json:5\n`,
	} {
		if text := mustImport(t, "="+configs+file).TOML(); !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no line like %s in\n%s", want, text)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	shop := testfiles.Read(t, configs+"conf.d/shop.conf")
	for _, path := range fixtures(t) {
		name, text := filepath.Base(path), testfiles.Read(t, path)
		t.Run(name, func(t *testing.T) {
			inFolder(t, name, text, "conf.d/shop.conf", shop)
			clean := mustImport(t, "app="+name).TOML()
			for way, save := range map[string]func(string) string{
				"BOM":        func(text string) string { return "\uFEFF" + text },
				"CRLF":       strings.NewReplacer("\n", "\r\n").Replace,
				"CR":         strings.NewReplacer("\n", "\r").Replace,
				"UTF-16LE":   utf16(unicode.LittleEndian),
				"UTF-16BE":   utf16(unicode.BigEndian),
				"Latin-1":    strings.NewReplacer("öß", "\xf6\xdf").Replace,
				"no newline": strings.TrimSpace,
				"capitals": strings.NewReplacer("proxy_read_timeout", "Proxy_Read_Timeout", "timeout queue", "TIMEOUT Queue", "connectionTimeout", "CONNECTIONTIMEOUT",
					"maximumPoolSize", "maximumpoolsize", "connect_timeout:", "Connect_Timeout:", "maxAttempts", "MaxAttempts").Replace,
			} {
				testfiles.Write(t, name, save(text))
				testfiles.Write(t, "conf.d/shop.conf", save(shop))
				if got := mustImport(t, "app="+name).TOML(); got != clean {
					t.Errorf("%s gives\n%s\nwant\n%s", way, got, clean)
				}
			}
			// The text alone tells the format.
			testfiles.Write(t, "CONFIG.TXT", text)
			if got := mustImport(t, "app=CONFIG.TXT").TOML(); strings.ReplaceAll(got, "CONFIG.TXT", name) != clean {
				t.Errorf("under another name it gives\n%s", got)
			}
		})
	}
}

func TestBrokenFilesGetAPosition(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for _, c := range []struct{ name, text, want string }{
		{"a.conf", "http {\n  include a.conf;\n}", "a.conf:2:3: include loop: a.conf -> a.conf"},
		{"a.conf", "include other.conf;", "other.conf:2:1: include loop: a.conf -> other.conf -> a.conf"},
		{"a.conf", "events {}\n include gone.conf;", "a.conf:2:2: cannot include gone.conf"},
		{"a.conf", "include .;", "a.conf:1:1: cannot include .: it is not a plain file"},
		{"a.conf", "http {\n server {\n}", "a.conf:1:1: unexpected end of file"},
		{"a.conf", "http {\n}\n}\n", `a.conf:3:1: unexpected "}"`},
		{"a.conf", "http {\n gzip on\n proxy_read_timeout 5s;\n}", `a.conf:2:9: missing ";"`},
		{"a.conf", "http {\n root \"x;\n}", "a.conf:2:7: this quote is never closed"},
		{"a.conf", "http {\n init_by_lua_block { a = { \n}", "a.conf:2:2: unexpected end of file"},
		{"a.conf", "server { proxy_pass http://a;\n proxy_read_timeout soon; }", "a.conf:2:2: proxy_read_timeout takes a time"},
		{"a.conf", "upstream a { server b; }\nupstream a { server c; }", "a.conf:2:1: this upstream is a duplicate"},
		{"a.conf", strings.Repeat("a {", 500), "nested more than 100 deep"},
		{"a.cfg", "retries 3\nbackend a", "a.cfg:1:1: this line is in no section"},
		{"a.cfg", "frontend a\n  default_backend b", "a.cfg:2:3: default_backend names a backend that is not"},
		{"a.cfg", "backend a\n  server \"b", "a.cfg:2:3: a quote"},
		{"a.cfg", "global\n.if x\n", "a.cfg:2:1: this .if is never closed"},
		{"a.yml", "server:\n  port: 1\n\tbad: 2\n", "a.yml:3:1: not valid YAML: this line is indented with a tab"},
		{"a.yml", "server:\n  port:\u00A01\n  bad: 2\n", "a.yml:2:8: not valid YAML: a no-break space"},
		{"a.properties", "server.tomcat.threads.max=20 # few\n", "a.properties:1:1: server.tomcat.threads.max takes a count, and here has quotes or a comment"},
		{"a.yml", "server:\n  port: 1\n  port: 2\n", "a.yml:3:3: not valid YAML: this key is a duplicate"},
		{"a.yml", "server: &a\n  b: *a\n", "more than 100 deep"},
		{"a.yml", bomb, "aliases expanded"},
		{"a.yml", "services:\n  web: {}\n", "cannot tell what software"},
		{"a.yml", "p:\n  listen: x\n  servers:\n   - nowhere\n", "a.yml:4:6: a server is written"},
		{"a.json", "{\n \"methodConfig\": [,]}", "a.json:2:19: not valid JSON"},
		{"a.xml", "<Server>\n<Service>\n</Server>", "a.xml:3:10: not valid XML: element <Service> closed by </Server>"},
		{"a.xml", "<project/>", "expected Tomcat's <Server>"},
		{"a.properties", "server.port=1\nb=\\u12\n", "a.properties:2:1: not a valid property"},
		{"a.conf", "# nothing\n", "holds no settings"},
		{"a.conf", "\x00\x01", "not text"},
	} {
		inFolder(t, c.name, c.text, "other.conf", "\ninclude a.conf;")
		var mistakes scenarios.Mistakes
		if _, err := Import(sources("="+c.name), Options{}); !errors.As(err, &mistakes) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = `缓存 "a".b] #`
	inFolder(t, "odd\nname.conf", `upstream '`+name+`' { server a; } upstream "x\ny" { server a; }
		server { location "/\n[client.evil]\nrate = 1`+"\x1b[2J"+`" { proxy_pass 'http://a'; } }`)
	f := mustImport(t, "边=odd\nname.conf")
	expect(t, f, "no client\nservice."+spec.Quote(name)+".instances = 1")
	if text := f.TOML() + f.Starter("a\nb"); strings.Contains(text, "\x1b") {
		t.Errorf("a control character is written:\n%q", text)
	}
	flatten(t, f.Starter("a\nb"))
}

func TestAFileUnderAnUpstreamsNameFillsItIn(t *testing.T) {
	for _, args := range [][]string{
		{"edge=" + configs + "nginx.conf", "api=" + configs + "application.properties"},
		{"api=" + configs + "application.properties", "edge=" + configs + "nginx.conf"},
	} {
		expect(t, mustImport(t, args...), `
			service.api.instances = 2
			service.api.tomcat.maxThreads = 80
			service.api-backup.instances = 1
			service.api-backup.tomcat.maxThreads = 80
			service.api-backup.to.db.hikari.maximumPoolSize = 6`)
	}
	expect(t, mustImport(t, "edge="+configs+"nginx.conf", "api="+configs+"nutcracker.yml"), "proxy.api.instances = 2\nno service.api")
	expect(t, mustImport(t, "api="+configs+"nginx.conf"), "service.api-servers.instances = 2")
	if _, err := Import(sources("a="+configs+"nginx.conf", "a="+configs+"server.xml"), Options{}); err == nil || !strings.Contains(err.Error(), "both nginx and Tomcat") {
		t.Errorf("one name for a proxy and a service: %v", err)
	}
}

func TestProxiesThatLeadToEachOtherAreRefused(t *testing.T) {
	inFolder(t, "a.conf", "server { location / { proxy_pass http://b; } }", "b.conf", "server { location / { proxy_pass http://a; } }")
	if _, err := Import(sources("a=a.conf", "b=b.conf"), Options{}); err == nil || !strings.Contains(err.Error(), "cycle") {
		t.Errorf("got %v", err)
	}
}

func TestDifferentDatabasesStayApart(t *testing.T) {
	inFolder(t, "a.properties", "spring.datasource.url=jdbc:mysql://one/x", "b.properties", "spring.datasource.url=jdbc:mysql://two/x")
	expect(t, mustImport(t, "a=a.properties", "b=b.properties", "c=a.properties"), `
		no service.a.to.db.targets
		service.b.to.db.targets = [b-db]
		no service.c.to.db.targets`)
}
