package importers

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pileup-sim/pileup/internal/testfiles"
	"github.com/pileup-sim/pileup/scenarios"
)

// fuzzFormat feeds variations of some fixtures through the whole importer. Any
// text gives a mistake with a position, or a fragment that loads.
func fuzzFormat(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(testfiles.Read(f, configs+seed))
	}
	path := filepath.Join(f.TempDir(), "fuzzed"+filepath.Ext(seeds[0]))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(strings.ReplaceAll(text, "\x00", "")), "include") {
			text = strings.NewReplacer("/", "", "..", "").Replace(text) // stay in the test's own folder
		}
		testfiles.Write(t, path, text)
		fragment, err := Import([]Source{{Path: path}}, Options{})
		if err != nil {
			var mistakes scenarios.Mistakes
			if !errors.As(err, &mistakes) || mistakes[0].File == "" {
				t.Fatalf("no position: %v", err)
			}
			return
		}
		if _, err := scenarios.Parse("fragment", []byte(fragment.TOML()), scenarios.Options{Fragment: true}); err != nil {
			t.Fatalf("%v\n%s", err, fragment.TOML())
		}
		flatten(t, fragment.Starter("fragment"))
	})
}

func FuzzNginx(f *testing.F)      { fuzzFormat(f, "nginx.conf", "conf.d/shop.conf") }
func FuzzHAProxy(f *testing.F)    { fuzzFormat(f, "haproxy.cfg") }
func FuzzTomcat(f *testing.F)     { fuzzFormat(f, "server.xml") }
func FuzzProperties(f *testing.F) { fuzzFormat(f, "application.properties") }
func FuzzYAML(f *testing.F) {
	fuzzFormat(f, "application.yml", "envoy.yaml", "istio.yaml", "nutcracker.yml", "grpc.json")
}

func BenchmarkImport(b *testing.B) {
	for _, c := range []struct{ name, head, each string }{
		{"nginx.conf", "proxy_read_timeout 5s;\n", "upstream u%d { server a; server b; }\nserver { server_name s%[1]d; location / { proxy_pass http://u%[1]d; } }\n"},
		{"haproxy.cfg", "defaults\n mode http\n timeout server 5s\n", "listen u%d\n server a a:1 check\n server b b:1 check\n"},
		{"application.properties", "server.port=1\n", "app.client%d.timeout=5s\n"},
	} {
		for _, size := range []int{10, 1000} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				text := []string{c.head}
				for i := range size {
					text = append(text, fmt.Sprintf(c.each, i))
				}
				inFolder(b, c.name, strings.Join(text, ""))
				for b.Loop() {
					mustImport(b, "="+c.name)
				}
			})
		}
	}
}

// manifestsOf returns a mesh of workloads, each with its Service, autoscaler and policies, and a scenario in which they form a tree.
func manifestsOf(workloads int) (manifests, scenario string) {
	const each = `apiVersion: apps/v1
kind: Deployment
metadata: { name: appN, namespace: shop }
spec:
  replicas: 3
  selector: { matchLabels: { app: appN } }
  template:
    metadata: { labels: { app: appN, version: v1 } }
    spec:
      containers:
        - name: server
          image: example.test/appN:1
          env: [{ name: PORT, value: "80" }, { name: LOG, value: info }]
          resources: { limits: { cpu: 500m, memory: 1Gi }, requests: { cpu: 250m } }
          livenessProbe: { httpGet: { path: /live, port: 80 }, periodSeconds: 5 }
          readinessProbe: { httpGet: { path: /ready, port: 80 }, periodSeconds: 5 }
---
apiVersion: v1
kind: Service
metadata: { name: appN, namespace: shop }
spec: { selector: { app: appN }, ports: [{ name: http, port: 80 }] }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: appN, namespace: shop }
spec: { scaleTargetRef: { kind: Deployment, name: appN }, minReplicas: 3, maxReplicas: 9 }
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: { name: appN, namespace: shop }
spec:
  hosts: [appN]
  http: [{ route: [{ destination: { host: appN } }], timeout: 2s, retries: { attempts: 2, retryOn: 5xx } }]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: { name: appN, namespace: shop }
spec: { host: appN, trafficPolicy: { connectionPool: { tcp: { maxConnections: 100 } }, outlierDetection: { consecutive5xxErrors: 5 } } }
---
`
	var files, tree strings.Builder
	tree.WriteString("duration = '10s'\nsource.cluster.files = ['cluster.yaml']\nclient.web = { rate = 1, to.app0 = {} }\n")
	for i := range workloads {
		files.WriteString(strings.ReplaceAll(each, "appN", fmt.Sprint("app", i)))
		links, steps := "", "{ work = '1ms' }"
		for child := 2*i + 1; child < min(2*i+3, workloads); child++ {
			links += fmt.Sprintf(", to.app%d = {}", child)
			steps += fmt.Sprintf(", { call = 'app%d' }", child)
		}
		fmt.Fprintf(&tree, "service.app%d = { steps = [%s]%s }\n", i, steps, links)
	}
	return files.String(), tree.String()
}

func BenchmarkWorkloads(b *testing.B) {
	for _, size := range []int{500, 4000} {
		manifests, scenario := manifestsOf(size)
		b.Run(fmt.Sprint("import/", size), func(b *testing.B) {
			inFolder(b, "cluster.yaml", manifests)
			for b.Loop() {
				mustImport(b, "=cluster.yaml").Starter("shop.toml")
			}
		})
		b.Run(fmt.Sprint("load/", size), func(b *testing.B) {
			inFolder(b, "cluster.yaml", manifests, "shop.toml", scenario)
			for b.Loop() {
				if _, err := scenarios.Load("shop.toml", scenarios.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
