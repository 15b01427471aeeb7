import { credential } from "../../../providers/juju/resources/credential";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.Credential", () => {
    jujuLifecycle(credential);
});
