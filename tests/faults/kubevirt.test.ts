import { faultSuite } from "../support/faults/suite";
import { subjects } from "../support/kubevirt/subjects";

faultSuite(subjects);
