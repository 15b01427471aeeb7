import { sshKey } from "../../../providers/juju/resources/ssh-key";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.SshKey", () => {
    jujuLifecycle(sshKey);
});
