// Our chart as data. The build puts it into the bundle, so that dist/main.js needs no file beside it.

/** Text by path. */
export type ChartFiles = Record<string, string>;

/** Defined by scripts/build.js. */
declare const CHART_JSON: string;

export const chartFiles = (): ChartFiles => JSON.parse(CHART_JSON) as ChartFiles;
