package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Each of these is written once for every number up to a size.
const (
	upstreamText = "upstream u# { server 10.0.0.1:80; server 10.0.0.2:80; }\n"
	locationText = "location /p# {\n proxy_pass http://u#;\n proxy_read_timeout 2s;\n}\n"
	manifestText = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: s#}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: s#}}
    spec: {containers: [{name: app, resources: {limits: {cpu: "2"}}, readinessProbe: {httpGet: {port: 80}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: s#}
spec: {selector: {app: s#}}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: s#}
spec: {hosts: [s#], http: [{route: [{destination: {host: s#}}], timeout: 2s, retries: {attempts: 2}}]}
`
	deployedText = "client.c# = { rate = 1, to.s# = {} }\nservice.s#.work = \"1ms\"\n"
)

func numbered(text string, size int) string {
	var b strings.Builder
	for i := range size {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

// accessLog has a line for each request, at a hundred a second.
func accessLog(lines int) string {
	var b strings.Builder
	for i := range lines {
		at := time.Unix(1_700_000_000, 0).UTC().Add(time.Duration(i) * 10 * time.Millisecond)
		fmt.Fprintf(&b, "{\"time\":%q,\"status\":200,\"duration_ms\":%d}\n", at.Format(time.RFC3339Nano), 1+i*7919%97)
	}
	return b.String()
}

// zipkinTraces has a hundred requests for each tree of ten services, in which the first calls the others in turn.
func zipkinTraces(services int) string {
	const span = `{"traceId":"%016x","id":"%016x",%s"kind":%q,"name":"get","timestamp":%d,"duration":%d,"localEndpoint":{"serviceName":"s%d"}}`
	var spans []string
	for trace := range 10 * services {
		front, start := trace%(services/10)*10, 1_700_000_000_000_000+trace*60_000_000/(10*services)
		add := func(id int, parent, kind string, from, until, service int) {
			spans = append(spans, fmt.Sprintf(span, trace+1, 20*trace+id, parent, kind, from, until-from, service))
		}
		childOf := func(id int) string { return fmt.Sprintf(`"parentId":"%016x",`, 20*trace+id) }
		at := start + 1000
		for i := 1; i < 10; i++ {
			end := at + 1000 + (trace+i)*7919%4999
			add(2*i, childOf(1), "CLIENT", at, end, front)
			add(2*i+1, childOf(2*i), "SERVER", at+200, end-200, front+i)
			at = end + 50
		}
		add(1, "", "SERVER", start, at, front)
	}
	return "[" + strings.Join(spans, ",\n") + "]\n"
}

// pageRequest is what the live page sends about a scenario and the files dropped with it.
func pageRequest[Contents string | []byte](text string, files map[string]Contents) string {
	type source struct{ Kind, Name string }
	request, _ := json.Marshal(struct { // such types cannot fail
		Source source
		Text   string
		Files  map[string]Contents
	}{source{"upload", "mine.toml"}, text, files})
	return string(request)
}

// featureFiles are the inputs of one size, in services.
func featureFiles(size int) map[string]string {
	scenario := system{trees: size / 10, instances: 2, rate: 1, duration: 10 * time.Second, runs: 1}.scenario()
	nginx := "http {\n" + numbered(upstreamText, size) + "server {\n" + numbered(locationText, size) + "}\n}\n"
	cluster := numbered(manifestText, size)
	deployed := "duration = \"10s\"\nruns = 1\nsource.cluster.files = [\"cluster.yaml\"]\n" + numbered(deployedText, size)
	withCluster := pageRequest(deployed, map[string]string{"cluster.yaml": cluster})
	return map[string]string{
		"new.toml":      scenario,
		"old.toml":      strings.Replace(scenario, `timeout.read = "1s"`, `timeout.read = "2s"`, 1),
		"nginx.conf":    nginx,
		"cluster.yaml":  cluster,
		"deployed.toml": deployed,
		"access.jsonl":  accessLog(1000 * size),
		"zipkin.json":   zipkinTraces(size),
		"open.nginx":    pageRequest("", map[string][]byte{"nginx.conf": []byte(nginx)}),
		"open.cluster":  pageRequest("", map[string][]byte{"cluster.yaml": []byte(cluster)}),
		"edit.new":      pageRequest[string](scenario, nil),
		"run.new":       pageRequest[string](scenario, nil),
		"edit.deployed": withCluster,
		"run.deployed":  withCluster,
	}
}
