import { BlockList, isIP } from "node:net";
import { invalid } from "./errors.js";
import { checkedText } from "./values.js";

export const DEFAULT_ADDRESS = "127.0.0.1:50051";

const HOST_AND_PORT = /^(?:\[[^\]\s]+\]|[^\s:/@]+):([0-9]{1,5})$/;
const GRPC_TARGET = /^(?:dns:\/|unix:|ipv4:|ipv6:).+$/;

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet("127.0.0.0", 8);
THIS_MACHINE.addAddress("0.0.0.0");
THIS_MACHINE.addSubnet("::", 127, "ipv6");

export function checkedAddress(value: unknown): string {
  const address = checkedText(value, "address");
  const port = Number(HOST_AND_PORT.exec(address)?.[1]);
  if ((port > 0 && port < 65536) || GRPC_TARGET.test(address)) return address;
  throw invalid("address", `must be HOST:PORT, such as ${DEFAULT_ADDRESS}, not "${address}"`);
}

export function hostOf(address: string): string {
  return address
    .toLowerCase()
    .replace(/^(dns:\/+|ipv4:|ipv6:)/, "")
    .replace(/\.?(:\d+)?$/, "")
    .replace(/^\[(.*)\]$/, "$1");
}

export function isThisMachine(address: string): boolean {
  if (address.startsWith("unix:")) return true;
  const host = hostOf(address);
  const version = isIP(host);
  if (version === 0) return host === "localhost" || host.endsWith(".localhost");
  return THIS_MACHINE.check(host, version === 4 ? "ipv4" : "ipv6");
}
