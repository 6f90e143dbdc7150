"""The authoring API, and the loading of a course folder."""
