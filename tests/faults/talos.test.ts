import { faultSuite } from "../support/faults/suite";
import { subjects } from "../support/talos/subjects";

faultSuite(subjects);
