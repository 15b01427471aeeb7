// One file, so that they share one API server.
import "./cases/manifest";
import "./cases/data-volume";
import "./cases/virtual-machine";
import "./cases/drift";
