import { machine } from "../../../providers/juju/resources/machine";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.Machine", () => {
    jujuLifecycle(machine);
});
