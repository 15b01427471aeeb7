import { faultSuite } from "../support/faults/suite";
import { subjects } from "../support/juju/subjects";

faultSuite(subjects);
