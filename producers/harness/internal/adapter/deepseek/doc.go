// Package deepseek reads the records of DeepSeek's harness, dsh: its session
// logs, and the notifications of its JSON-RPC server, which wrap the same events.
//
// It reads formats 0 to 4, as deepseek-ai/deepseek-harness specifies them under
// packages/session, and was checked against dsh 0.1.0-rc.8, which writes format 0.
// Neither channel names the harness's version or a cost, or has the usage of the
// requests that title a session or search the web. JSON-RPC has no working directory.
package deepseek
