package api

// ListRouteOptions returns the option names of each pattern in the route table.
func ListRouteOptions() map[string][]string {
	routes := map[string][]string{}
	for _, r := range new(Server).listRoutes() {
		routes[r.pattern] = r.handler.optionNames
	}
	return routes
}
