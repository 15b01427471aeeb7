/** OpenSSH's patterns: `*`, `?`, and `!` to exclude. */

/** Not a regular expression, which would take exponential time on `*a*a*a*…`. */
export function matchesPattern(pattern: string, text: string): boolean {
    let [inPattern, inText] = [0, 0];
    let retry: { inPattern: number; inText: number } | undefined;
    while (inText < text.length) {
        const wanted = pattern[inPattern];
        if (wanted === "*") retry = { inPattern: ++inPattern, inText };
        else if (wanted === "?" || wanted === text[inText]) [inPattern, inText] = [inPattern + 1, inText + 1];
        else if (retry) [inPattern, inText] = [retry.inPattern, ++retry.inText];
        else return false;
    }
    return !/[^*]/.test(pattern.slice(inPattern));
}

/** Whether one pattern matches and none excludes. Letter case does not count. */
export function matchesList(patterns: string[], text: string): boolean {
    const matching = patterns.filter((one) => matchesPattern(one.replace(/^!/, "").toLowerCase(), text.toLowerCase()));
    return matching.length > 0 && !matching.some((one) => one.startsWith("!"));
}
