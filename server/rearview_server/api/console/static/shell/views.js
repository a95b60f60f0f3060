import { contextView } from "../views/context/view.js";
import { graphView } from "../views/graph/view.js";
import { jobsView } from "../views/jobs/view.js";
import { conflictsView } from "../views/memories/conflicts.js";
import { memoriesView } from "../views/memories/view.js";
import { searchView } from "../views/search/view.js";
import { sessionsView } from "../views/sessions/view.js";

/** In the sidebar's order. A view's name is its route, and its icon. */
export const VIEWS = /** @type {const} */ ([
  { group: "Browse", name: "memories", title: "Memories", draw: memoriesView },
  { group: "Browse", name: "conflicts", title: "Conflicts", draw: conflictsView },
  { group: "Browse", name: "graph", title: "Entity graph", draw: graphView },
  { group: "Activity", name: "sessions", title: "Sessions", draw: sessionsView },
  { group: "Activity", name: "jobs", title: "Jobs", draw: jobsView },
  { group: "Playground", name: "search", title: "Search", draw: searchView },
  { group: "Playground", name: "context", title: "Context", draw: contextView },
]);
