import { faultSuite } from "../support/faults/suite";
import { subjects } from "../support/libvirt/subjects";

faultSuite(subjects);
