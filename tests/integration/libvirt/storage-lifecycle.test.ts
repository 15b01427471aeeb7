import { poolSubject, volumeSubject } from "../../support/libvirt/storage-subjects";
import { lifecycleSuite } from "../../support/lifecycle";

lifecycleSuite(poolSubject);
lifecycleSuite(volumeSubject);
