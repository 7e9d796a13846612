"""The doors for programs: MCP for an assistant, and HTTP for a team."""
