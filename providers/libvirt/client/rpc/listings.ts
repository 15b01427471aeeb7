import { network } from "./handles";
import { listing } from "./host";
import { read } from "./procedure";
import { list } from "./xdr";

export const listNetworks = read(283, listing, list(network));
