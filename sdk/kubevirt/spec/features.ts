import type { Input } from "@pulumi/pulumi";
import type { Switch } from "./shared";

/** What the virtual platform offers. */
export interface Features {
    /** Power management. On by default. */
    acpi?: Input<Switch>;
    /** The interrupt controller. */
    apic?: Input<Apic>;
    /** System management mode, which secure boot needs. */
    smm?: Input<Switch>;
    /** Paravirtual spinlocks. On by default. */
    pvspinlock?: Input<Switch>;
    /** How KVM shows itself. */
    kvm?: Input<Kvm>;
    /** Speed-ups for Windows, one by one. */
    hyperv?: Input<HyperV>;
    /** All that the node has, which rules out migration. */
    hypervPassthrough?: Input<Switch>;
}

/** The interrupt controller. */
export interface Apic extends Switch {
    /** Paravirtual acknowledgements. Default false. */
    endOfInterrupt?: Input<boolean>;
}

/** How KVM shows itself. */
export interface Kvm {
    /** Keep the guest from recognising it. Default false. */
    hidden?: Input<boolean>;
}

/** Hyper-V interfaces to imitate. */
export interface HyperV {
    /** No watchdog timeouts. */
    relaxed?: Input<Switch>;
    /** A paravirtual interrupt controller. */
    vapic?: Input<Switch>;
    /** Tell the host of long spins. */
    spinlocks?: Input<Spinlocks>;
    /** Processor numbers. */
    vpindex?: Input<Switch>;
    /** Accounting of stolen time. */
    runtime?: Input<Switch>;
    /** Synthetic interrupts. */
    synic?: Input<Switch>;
    /** Synthetic timers. */
    synictimer?: Input<SyntheticTimer>;
    /** Reset by a register. */
    reset?: Input<Switch>;
    /** Another vendor name. */
    vendorid?: Input<VendorId>;
    /** Clock rates by a register. */
    frequencies?: Input<Switch>;
    /** Notice of a new clock rate after migration. */
    reenlightenment?: Input<Switch>;
    /** Paravirtual TLB flushes. */
    tlbflush?: Input<TlbFlush>;
    /** Paravirtual interrupts between processors. */
    ipi?: Input<Switch>;
    /** Faster nesting on Intel. */
    evmcs?: Input<Switch>;
}

/** Reports of long spins. */
export interface Spinlocks extends Switch {
    /** Tries before one. At least 4096. */
    spinlocks?: Input<number>;
}

/** Synthetic timers. */
export interface SyntheticTimer extends Switch {
    /** Deliver them as plain interrupts. */
    direct?: Input<Switch>;
}

/** The hypervisor's vendor name. */
export interface VendorId extends Switch {
    /** Up to twelve characters. */
    vendorid?: Input<string>;
}

/** Paravirtual TLB flushes. */
export interface TlbFlush extends Switch {
    /** Let nested guests send them to the host. */
    direct?: Input<Switch>;
    /** Allow wider ranges. */
    extended?: Input<Switch>;
}

/** The guest's sense of time. */
export interface Clock {
    /** Keep it in UTC. */
    utc?: Input<Utc>;
    /** Keep it in a zone, such as `Europe/Oslo`. */
    timezone?: Input<string>;
    /** Which timers it has. */
    timer?: Input<Timers>;
}

/** A clock in UTC. */
export interface Utc {
    /** A shift from it. */
    offsetSeconds?: Input<number>;
}

/** Timer devices. */
export interface Timers {
    /** The high-precision timer. */
    hpet?: Input<TickingTimer>;
    /** The interval timer. */
    pit?: Input<TickingTimer>;
    /** The real-time clock. */
    rtc?: Input<RealTimeClock>;
    /** KVM's clock, for Linux. */
    kvm?: Input<Timer>;
    /** Hyper-V's clock, for Windows. */
    hyperv?: Input<Timer>;
}

/** A timer. */
export interface Timer {
    /** Set false to take it away. */
    present?: Input<boolean>;
}

/** A timer that interrupts. */
export interface TickingTimer extends Timer {
    /** What becomes of missed ticks. */
    tickPolicy?: Input<"delay" | "catchup" | "merge" | "discard">;
}

/** The real-time clock. */
export interface RealTimeClock extends TickingTimer {
    /** Which time it follows. */
    track?: Input<"guest" | "wall">;
}
