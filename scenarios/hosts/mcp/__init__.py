"""The MCP cases: do a server's tools, calls, results and errors get through the host?"""
