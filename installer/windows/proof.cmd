@echo off
rem As an administrator, on a machine that can be thrown away: proof.cmd SETUP.exe
rem It installs silently, makes a store, upgrades over it, and uninstalls.
setlocal
set "APP=%ProgramFiles%\OncoDesk"
set "WORK=%TEMP%\oncodesk proof %RANDOM%"
set ONCODESK_USER=clinician
set ONCODESK_PASSWORD=correct-horse
mkdir "%WORK%"
echo [site]>"%WORK%\site.ini"
echo store = %WORK%\store>>"%WORK%\site.ini"

"%~f1" /S /SITE="%WORK%\site.ini"
if errorlevel 1 goto failed
"%APP%\oncodesk.exe" selftest --out "%WORK%\record.txt"
if errorlevel 1 goto failed
"%APP%\oncodesk.exe" init >nul
if errorlevel 1 goto failed
"%APP%\oncodesk.exe" patient add SYN-1 Synthetic
if errorlevel 1 goto failed

echo stale>"%APP%\_internal\from-an-older-version.dll"
"%~f1" /S
if errorlevel 1 goto failed
if exist "%APP%\_internal\from-an-older-version.dll" goto failed
"%APP%\oncodesk.exe" verify
if errorlevel 1 goto failed
"%APP%\oncodesk.exe" report SYN-1 --out "%WORK%\report.pdf"
if errorlevel 1 goto failed

rem Given _?= the uninstaller runs in place, so this waits for it; it then cannot delete itself.
"%APP%\uninstall.exe" /S _?=%APP%
if errorlevel 1 goto failed
del "%APP%\uninstall.exe"
rmdir "%APP%"
if exist "%APP%" goto failed
if not exist "%WORK%\store\records.db" goto failed
echo Installed, upgraded and uninstalled. The store is still in %WORK%.
exit /b 0

:failed
echo The proof failed.
exit /b 1
