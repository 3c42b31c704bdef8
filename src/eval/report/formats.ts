export const FORMATS = ['html', 'markdown', 'junit', 'json', 'github'] as const;
export type Format = (typeof FORMATS)[number];
